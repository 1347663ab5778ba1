(** Thin functions: vectors of w numbers that a block of weights -1, 0 and 1 computes, up to a
    whole factor, at a constant depth and a width O(w). Such a block has O(w^2) weights.

    They are closed under sums, ReLU, w × w matrices of -1, 0 and 1, and under multiplying or
    dividing by a whole number up to r^c, where r <= w. So a fixed formula made of these is thin,
    and no constant has to be followed by hand. A number is a vector of w equal entries. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums RealFacts Blocks TernaryLayers.
Open Scope R_scope.

Lemma nat_above x : exists m, x < INR m.
Proof.
  exists (above (Rabs x)). pose proof (above_spec _ (Rabs_pos x)). pose proof (Rle_abs x). lra.
Qed.

(** A family of instances, each with its base r and its span w, and what all their blocks read. *)
Record setting := Setting {
  instance : Type; point : Type; arity : nat; reading : point -> vec;
  base : instance -> nat; span : instance -> nat;
  base_range : forall i, (2 <= base i <= span i)%nat }.
Arguments reading {s}. Arguments base {s}. Arguments span {s}. Arguments base_range {s}.

Section Thin.
  Context {E : setting}.
  Implicit Types (G H : instance E -> point E -> vec) (N Q : instance E -> nat).

  (** * Whole numbers up to a fixed power of the base *)

  Definition moderate N : Prop := exists c, forall i, (N i <= base i ^ c)%nat.

  Lemma moderate_le N Q : moderate Q -> (forall i, (N i <= Q i)%nat) -> moderate N.
  Proof. intros [c Hc] H. exists c. intros i. now rewrite H. Qed.

  Lemma moderate_const m : moderate (fun _ => m).
  Proof. exists m. intros i. apply Nat.lt_le_incl, Nat.pow_gt_lin_r, base_range. Qed.

  Lemma moderate_base : moderate base.
  Proof. exists 1%nat. intros i. simpl. lia. Qed.

  Lemma moderate_mult N Q : moderate N -> moderate Q -> moderate (fun i => N i * Q i)%nat.
  Proof.
    intros [c Hc] [e He]. exists (c + e)%nat. intros i. rewrite Nat.pow_add_r.
    now apply Nat.mul_le_mono.
  Qed.

  Lemma moderate_pow N m : moderate N -> moderate (fun i => N i ^ m)%nat.
  Proof. intros HN. induction m; simpl; [apply moderate_const | now apply moderate_mult]. Qed.

  (** * Computed exactly *)

  Let at_depth L G := exists C, forall i, layered (arity E) reading L (C * span i) (span i) (G i).
  Definition exactly G : Prop := exists L, at_depth L G.

  Lemma exactly_ext G H : exactly G ->
    (forall i x k, (k < span i)%nat -> H i x k = G i x k) -> exactly H.
  Proof.
    intros (L & C & HG) Same. exists L, C. intros i. eapply layered_weaken; [apply HG|..]; auto.
  Qed.

  Let deeper L L' G : (L <= L')%nat -> at_depth L G -> at_depth L' G.
  Proof.
    intros Later HG. induction Later as [|L' _ [C IH]]; [easy|]. exists (C + C)%nat. intros i.
    eapply layered_weaken; [apply (layered_times _ _ _ _ _ (span i) eye _ (IH i))|..]; try lia.
    - auto with trit.
    - eapply layered_size, IH.
    - intros x k Hk. unfold times. now rewrite Sum_eye.
  Qed.

  Lemma exactly_affine (A : vec) b : (forall j, trit (A j)) -> trit b ->
    exactly (fun _ x _ => Sum (arity E) (fun j => A j * reading x j) + b).
  Proof.
    intros HA Hb. exists O, 1%nat. intros i. split; [lia|]. exists (fun _ => A).
    split; [now intros k|]. now exists (fun _ => b).
  Qed.

  Lemma exactly_plus G H : exactly G -> exactly H -> exactly (fun i x k => G i x k + H i x k).
  Proof.
    intros [L Left] [L' Right]. destruct (deeper L (L + L') G ltac:(lia) Left) as [C HG].
    destruct (deeper L' (L + L') H ltac:(lia) Right) as [C' HH].
    exists (S (L + L')), (2 * (C + C'))%nat. intros i.
    pose proof (layered_append _ _ _ _ _ _ _ _ _ (HG i) (HH i)) as Both.
    pose proof (layered_size _ _ _ _ _ _ Both).
    apply (layered_times _ _ _ _ _ (span i) (fun k => append (span i) (eye k) (eye k))) in Both;
      [| intros k j; unfold append; auto with trit | lia].
    apply (layered_weaken _ _ _ _ _ _ _ _ _ Both); [lia | lia |]. intros x k Hk. unfold times.
    now rewrite Sum_append, !Sum_eye, skip_append, append_left.
  Qed.

  Lemma exactly_relu G : exactly G -> exactly (fun i x k => Rmax (G i x k) 0).
  Proof. intros (L & C & HG). exists (S L), C. intros i. apply layered_relu, HG. Qed.

  Lemma exactly_matrix (A : instance E -> mat) G : (forall i, trits (A i)) -> exactly G ->
    exactly (fun i x k => Sum (span i) (fun j => A i k j * G i x j)).
  Proof.
    intros HA (L & C & HG). exists (S L), (C + C)%nat. intros i. rewrite Nat.mul_add_distr_r.
    apply (layered_times _ _ _ _ _ _ _ _ (HG i) (HA i)). eapply layered_size, HG.
  Qed.

  (** A number is multiplied by Horner's rule in base r. Each digit is a sum of copies. *)
  Lemma exactly_times N (g : instance E -> point E -> R) : moderate N ->
    exactly (fun i x _ => g i x) -> exactly (fun i x _ => INR (N i) * g i x).
  Proof.
    assert (Copies : forall N (g : instance E -> point E -> R), (forall i, (N i <= base i)%nat) ->
              exactly (fun i x _ => g i x) -> exactly (fun i x _ => INR (N i) * g i x)).
    { intros Q h Small Hh.
      apply (exactly_ext _ _
        (exactly_matrix (fun i _ => triangle (Q i)) _ ltac:(auto with trit) Hh)).
      intros i x k _. pose proof (base_range i). specialize (Small i).
      now rewrite Sum_triangle, Sum_const by lia. }
    intros [c Bound] Hg. revert N Bound. induction c as [|c IH]; intros N Bound.
    - apply Copies; [|easy]. intros i. pose proof (base_range i). specialize (Bound i).
      simpl in Bound. lia.
    - assert (Positive : forall i : instance E, base i <> O)
        by (intros i; pose proof (base_range i); lia).
      eapply exactly_ext; [apply exactly_plus|].
      + apply (Copies base), (IH (fun i => N i / base i)%nat); [easy|].
        intros i. apply Nat.div_le_upper_bound; [easy | apply Bound].
      + apply (Copies (fun i => N i mod base i)%nat g); [|easy].
        intros i. now apply Nat.lt_le_incl, Nat.mod_upper_bound.
      + intros i x k _. cbv beta. rewrite (Nat.div_mod (N i) (base i)) at 1 by easy.
        rewrite plus_INR, mult_INR. ring.
  Qed.

  (** * Computed up to a factor

      Multiplying a whole vector by r would take a width of r w. But ReLU commutes with positive
      factors, so each factor is put on the inputs. Hence all multiples of Q are asked for. *)

  Definition thin G : Prop :=
    exists Q, moderate Q /\ (forall i, (1 <= Q i)%nat) /\
      forall N, moderate N -> exactly (fun i x k => INR (N i) * (INR (Q i) * G i x k)).

  Lemma thin_ext G H : thin G -> (forall i x k, (k < span i)%nat -> H i x k = G i x k) -> thin H.
  Proof.
    intros (Q & HQ & Positive & HG) Same. exists Q. repeat split; trivial. intros N HN.
    apply (exactly_ext _ _ (HG N HN)). intros. now rewrite Same.
  Qed.

  Let thin_exact (g : instance E -> point E -> R) :
    exactly (fun i x _ => g i x) -> thin (fun i x _ => g i x).
  Proof.
    intros Hg. exists (fun _ => 1%nat). repeat split; auto using moderate_const. intros N HN.
    apply (exactly_ext _ _ (exactly_times N g HN Hg)). intros. simpl. ring.
  Qed.

  Lemma thin_reading l : (l < arity E)%nat -> thin (fun _ x _ => reading x l).
  Proof.
    intros Hl. apply (thin_exact (fun _ x => reading x l)).
    apply (exactly_ext _ _ (exactly_affine (eye l) 0 (trit_eye l) trit_0)).
    intros. rewrite Sum_eye by easy. ring.
  Qed.

  Lemma thin_trit b : trit b -> thin (fun _ _ _ => b).
  Proof.
    intros Hb. apply (thin_exact (fun _ _ => b)).
    apply (exactly_ext _ _ (exactly_affine zeros b (fun _ => trit_0) Hb)).
    intros. rewrite Sum_zeros. ring.
  Qed.

  Lemma thin_plus G H : thin G -> thin H -> thin (fun i x k => G i x k + H i x k).
  Proof.
    intros (Q & HQ & Positive & HG) (Q' & HQ' & Positive' & HH). exists (fun i => Q i * Q' i)%nat.
    repeat split; [now apply moderate_mult | intros i; now apply (Nat.mul_le_mono 1 _ 1) |].
    intros N HN. apply (exactly_ext _ _ (exactly_plus _ _
      (HG _ (moderate_mult _ _ HN HQ')) (HH _ (moderate_mult _ _ HN HQ)))).
    intros. rewrite !mult_INR. ring.
  Qed.

  Lemma thin_relu G : thin G -> thin (fun i x k => Rmax (G i x k) 0).
  Proof.
    intros (Q & HQ & Positive & HG). exists Q. repeat split; trivial. intros N HN.
    apply (exactly_ext _ _ (exactly_relu _ (HG N HN))). intros.
    now rewrite <- !RmaxRmult, !Rmult_0_r by apply pos_INR.
  Qed.

  Lemma thin_matrix (A : instance E -> mat) G : (forall i, trits (A i)) -> thin G ->
    thin (fun i x k => Sum (span i) (fun j => A i k j * G i x j)).
  Proof.
    intros HA (Q & HQ & Positive & HG). exists Q. repeat split; trivial. intros N HN.
    apply (exactly_ext _ _ (exactly_matrix A _ HA (HG N HN))). intros.
    rewrite <- !Sum_scale. apply Sum_ext. intros. ring.
  Qed.

  Lemma thin_times N G : moderate N -> thin G -> thin (fun i x k => INR (N i) * G i x k).
  Proof.
    intros HN (Q & HQ & Positive & HG). exists Q. repeat split; trivial. intros N' HN'.
    apply (exactly_ext _ _ (HG _ (moderate_mult _ _ HN HN'))). intros. rewrite mult_INR. ring.
  Qed.

  Lemma thin_divide N G : moderate N -> (forall i, (1 <= N i)%nat) -> thin G ->
    thin (fun i x k => / INR (N i) * G i x k).
  Proof.
    intros HN One (Q & HQ & Positive & HG). exists (fun i => Q i * N i)%nat.
    repeat split; [now apply moderate_mult | intros i; now apply (Nat.mul_le_mono 1 _ 1) |].
    intros N' HN'. apply (exactly_ext _ _ (HG N' HN')). intros i x k _.
    pose proof (INR_ge_1 _ (One i)). rewrite mult_INR. field. lra.
  Qed.

  (** * The block of a thin function *)

  Theorem thin_block G : thin G -> exists c : nat, forall i b,
    (b <= span i)%nat -> exists (B : block) (q : nat),
      maps (arity E) b B /\ Forall trit (block_weights B) /\ (depth B <= c)%nat /\
      (length (block_weights B) <= c * (span i * span i))%nat /\ (1 <= q <= base i ^ c)%nat /\
      forall x k, (k < b)%nat -> eval B (reading x) k / INR q = G i x k.
  Proof.
    intros (Q & [e HQ] & Positive & HG). destruct (HG _ (moderate_const 1)) as (L & C & Layers).
    set (C' := S (C + arity E)). exists (e + S L + S L * (C' * S C'))%nat. intros i b Hb.
    pose proof (base_range i) as Range.
    destruct (layered_block (arity E) reading L (C' * span i) b
                (fun x k => INR (Q i) * G i x k)) as (B & Maps & Depth & Width & Trits & Computes).
    { apply (layered_weaken _ _ _ _ _ _ _ _ _ (Layers i)); [unfold C'; nia | easy |].
      intros. simpl. ring. }
    exists B, (Q i). split; [easy|]. repeat split; trivial.
    - lia.
    - rewrite (length_block_weights _ _ B (C' * span i) Maps), Depth by (easy || unfold C'; nia).
      transitivity (S L * (C' * span i * (S C' * span i)))%nat; [|lia].
      do 2 apply Nat.mul_le_mono_l. lia.
    - rewrite HQ. apply Nat.pow_le_mono_r; lia.
    - intros x k Hk. rewrite Computes by easy. pose proof (INR_ge_1 _ (Positive i)). field. lra.
  Qed.
End Thin.
