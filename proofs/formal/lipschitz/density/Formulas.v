(** The functions that an admissible network computes include the affine ones, and are closed
    under multiples, sums, maxima, minima and integration against the context.

    A formula gets a range of coordinates of its own. The lift writes its affine leaves there,
    and the gadgets bring its value into the first coordinate of the range. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot Means ThreeLayers.
From Lemmaformer Require Export SlidesTheorem3.
Import ListNotations.
Open Scope R_scope.

Section Formulas.
  Variables (d : nat) (Omega : vec -> Prop).
  Implicit Types f g h : context -> vec -> R.

  (** Wherever a stream holds these leaves, from the coordinate o on, more layers put f into
      the coordinate o and change nothing outside the range. *)
  Definition fits_in f (size : nat) (leaf : vec -> vec) : Prop :=
    forall up o S, (o + size <= outputs up)%nat -> realised Omega up S ->
      (forall mu x k, (k < size)%nat -> S mu x (o + k)%nat = leaf x k) ->
      exists S', realised Omega up S' /\ (forall mu x, S' mu x o = f mu x) /\
        forall mu x k, (k < o \/ o + size <= k)%nat -> S' mu x k = S mu x k.

  Definition placeable f : Prop :=
    exists size W b, (1 <= size)%nat /\ fits_in f size (fun x k => dot d (W k) x + b k).

  (** Some layers turn f and g, in any two coordinates, into h in the first of them. *)
  Definition combines f g h : Prop :=
    forall up i j S, (i < outputs up)%nat -> (j < outputs up)%nat -> i <> j ->
      realised Omega up S ->
      (forall mu x, S mu x i = f mu x) -> (forall mu x, S mu x j = g mu x) ->
      exists S', realised Omega up S' /\ (forall mu x, S' mu x i = h mu x) /\
        forall mu x k, k <> i -> k <> j -> S' mu x k = S mu x k.

  Lemma placeable_ext f g : (forall mu x, f mu x = g mu x) -> placeable f -> placeable g.
  Proof. intros H. replace g with f; [easy|]. extensionality mu. extensionality x. apply H. Qed.

  Lemma placeable_affine w b : placeable (fun _ x => dot d w x + b).
  Proof.
    exists 1%nat, (fun _ => w), (fun _ => b). split; [easy|]. intros up o S _ HS leaves.
    exists S. repeat split; [easy|]. intros mu x. rewrite <- (Nat.add_0_r o). apply leaves. lia.
  Qed.

  Lemma placeable_combined f g h : combines f g h -> placeable f -> placeable g -> placeable h.
  Proof.
    intros gadget (p & W & b & Hp & Hf) (q & W' & b' & Hq & Hg).
    exists (p + q)%nat, (fun k => if (k <? p)%nat then W k else W' (k - p)%nat), (append p b b').
    split; [lia|]. intros up o S room HS leaves.
    destruct (Hf up o S) as (S1 & H1 & value1 & frame1); [lia | easy | |].
    { intros mu x k Hk. rewrite leaves, append_left by lia. now index_cases. }
    destruct (Hg up (o + p)%nat S1) as (S2 & H2 & value2 & frame2); [lia | easy | |].
    { intros mu x k Hk. rewrite frame1, <- Nat.add_assoc, leaves, append_right by lia.
      index_cases. now replace (p + k - p)%nat with k by lia. }
    destruct (gadget up o (o + p)%nat S2) as (S3 & H3 & value3 & frame3); trivial; try lia.
    { intros mu x. now rewrite frame2 by lia. }
    exists S3. repeat split; trivial. intros mu x k Hk. now rewrite frame3, frame2, frame1 by lia.
  Qed.

  Local Ltac read_stream Hf Hg :=
    split; intros; cbv zeta; unfold put; index_cases; rewrite ?Hf, ?Hg; trivial.

  Lemma combines_min f g : combines f g (fun mu x => Rmin (f mu x) (g mu x)).
  Proof.
    intros up i j S Hi Hj two HS Hf Hg. eexists.
    split; [exact (sorting Omega up i j Hi Hj two S HS)|].
    read_stream Hf Hg.
  Qed.

  Lemma combines_max f g : combines f g (fun mu x => Rmax (g mu x) (f mu x)).
  Proof.
    intros up i j S Hi Hj two HS Hf Hg. eexists.
    split; [exact (sorting Omega up j i Hj Hi (not_eq_sym two) S HS)|]. read_stream Hf Hg.
  Qed.

  Lemma combines_average f g : combines f g (fun mu x => (f mu x + g mu x) / 2).
  Proof.
    intros up i j S Hi Hj two HS Hf Hg. eexists.
    split; [exact (averaging_two Omega up i j Hi Hj two S HS)|].
    read_stream Hf Hg.
  Qed.

  Lemma combines_mean g : combines (fun _ _ => 0) g (fun mu _ => mean mu (g mu)).
  Proof.
    intros up i j S Hi Hj two HS Hf Hg. eexists.
    split; [now apply (integrating Omega up i j) with (S := S)|].
    read_stream Hf Hg. apply mean_ext, Hg.
  Qed.

  (** * The class of functions *)

  (** Every multiple of f can be placed. Only the lift can scale, so a factor goes down to the
      leaves. *)
  Definition formula f : Prop := forall c, placeable (fun mu x => c * f mu x).

  Lemma formula_ext f g : (forall mu x, f mu x = g mu x) -> formula f -> formula g.
  Proof. intros H Hf c. generalize (Hf c). apply placeable_ext. intros. now rewrite H. Qed.

  Lemma formula_affine w b : formula (fun _ x => dot d w x + b).
  Proof.
    intros c. generalize (placeable_affine (fun i => c * w i) (c * b)). apply placeable_ext.
    intros. rewrite dot_scale_left. ring.
  Qed.

  Lemma formula_const b : formula (fun _ _ => b).
  Proof.
    generalize (formula_affine zeros b). apply formula_ext. intros. unfold dot. rewrite Sum_zeros.
    ring.
  Qed.

  Lemma formula_scale a f : formula f -> formula (fun mu x => a * f mu x).
  Proof. intros Hf c. generalize (Hf (c * a)). apply placeable_ext. intros. ring. Qed.

  Lemma formula_plus f g : formula f -> formula g -> formula (fun mu x => f mu x + g mu x).
  Proof.
    intros Hf Hg c.
    generalize (placeable_combined _ _ _ (combines_average _ _) (Hf (2 * c)) (Hg (2 * c))).
    apply placeable_ext. intros. lra.
  Qed.

  Lemma formula_max f g : formula f -> formula g -> formula (fun mu x => Rmax (f mu x) (g mu x)).
  Proof.
    intros Hf Hg c. destruct (Rle_dec 0 c).
    - generalize (placeable_combined _ _ _ (combines_max _ _) (Hg c) (Hf c)).
      apply placeable_ext. intros. now apply RmaxRmult.
    - generalize (placeable_combined _ _ _ (combines_min _ _) (Hf c) (Hg c)).
      apply placeable_ext. intros. unfold Rmin, Rmax. repeat destruct Rle_dec; nra.
  Qed.

  Lemma formula_min f g : formula f -> formula g -> formula (fun mu x => Rmin (f mu x) (g mu x)).
  Proof.
    intros Hf%(formula_scale (-1)) Hg%(formula_scale (-1)).
    generalize (formula_scale (-1) _ (formula_max _ _ Hf Hg)). apply formula_ext.
    intros. unfold Rmin, Rmax. repeat destruct Rle_dec; lra.
  Qed.

  Lemma formula_mean g : formula g -> formula (fun mu _ => mean mu (g mu)).
  Proof.
    intros Hg c. assert (empty : placeable (fun _ _ => 0))
      by (generalize (Hg 0); apply placeable_ext; intros; ring).
    generalize (placeable_combined _ _ _ (combines_mean _) empty (Hg c)).
    apply placeable_ext. intros. apply mean_scale.
  Qed.

  (** * From a formula to a network *)

  Lemma affine_bounded W b size : is_bounded d Omega ->
    exists B, forall x, Omega x -> vec_le size (fun k => dot d (W k) x + b k) B.
  Proof.
    intros [r Hr]. set (bound k := magnitude d (W k) * r + Rabs (b k)).
    exists (Sum size (fun k => Rabs (bound k))).
    intros x Hx%Hr k Hk. eapply Rle_trans; [|apply (term_le_Sum size k); auto using Rabs_pos].
    eapply Rle_trans; [|apply Rle_abs]. apply Rabs_plus_le; [|lra].
    eapply Rle_trans; [apply dot_le | now apply Rmult_le_compat_l; [apply magnitude_nonneg|]].
  Qed.

  Theorem formula_network f : is_bounded d Omega -> formula f ->
    exists N, admissible d Omega N /\ forall mu x, context_on Omega mu ->
      run_network N mu x = f mu x.
  Proof.
    intros bounded Hf. destruct (Hf 1) as (size & W & b & some & fits).
    set (up := Affine d size W b).
    destruct (fits up O (fun _ => run_affine up))
      as (S & (ls & B & allowed & _ & runs) & value & _); try easy.
    - destruct (affine_bounded W b size bounded) as [B HB]. exists [], B. repeat split.
      intros ? (x & Hx & ->). now apply HB.
    - exists (Network up ls (eye O) 0). split; [easy|]. intros mu x Hmu.
      unfold run_network, dot. cbn [lift layers readout offset].
      rewrite runs, Sum_eye, value by easy. ring.
  Qed.
End Formulas.
