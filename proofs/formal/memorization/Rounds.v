(** The rounds of Lemma 20, which read a sequence from the top down: their layers, what they
    compute on any input, and their sizes.

    A token is (x, 1, y, z). Attention writes the soft maximum of x into y, and in the repair
    adds the mean of x to the second row. A block adds multiples of both to the tally z, and
    strikes out every x that matches y. Lemma 14 has a fifth row, the carrier, which the rounds
    pass on. The flag [c] says whether it is there. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables Attending Stages Trapezoid.
From Lemmaformer Require Import SoftMaximum.
From Lemmaformer Require Export RoundNetworks.
Import ListNotations.
Open Scope R_scope.

(** * What they compute *)

Definition sum_of (xs : list R) : R := Sum_over xs (fun a => a).

(** What a block makes of the entry a, when attention has found y. *)
Definition strike (top y a : R) : R := hinge (hinge a - top * trapezoid (a - y)).

(** The entries after l rounds. *)
Definition after_rounds (t top : R) (xs : list R) (l : nat) : list R :=
  Nat.iter l (fun xs => map (strike top (soft_maximum t xs)) xs) xs.

(** The tally after k rounds. Attention of sharpness 0 takes the mean. *)
Definition tally (v : variant) (t top : R) (w s : vec) (xs : list R) (k : nat) : R :=
  Sum k (fun l => w l * soft_maximum t (after_rounds t top xs l)
                  + s l * (counts v * soft_maximum 0 (after_rounds t top xs l))).

Lemma soft_maximum_mean xs : soft_maximum 0 xs = sum_of xs / INR (length xs).
Proof.
  unfold soft_maximum, sum_of. f_equal.
  - apply Sum_over_ext. intros. rewrite Rmult_0_l, exp_0. ring.
  - rewrite <- (Rmult_1_r (INR _)), <- Sum_over_const. apply Sum_over_ext. intros.
    now rewrite Rmult_0_l, exp_0.
Qed.

Lemma run_mean_head n c a X i j :
  run_head n (4 + Nat.b2n c) 3 (mean_head a) X i j =
  vector [0; a] i * (a * soft_maximum 0 (map (X O) (seq 0 n))).
Proof.
  rewrite (run_averaging_head n _ 3 _ 0 a).
  - f_equal. now destruct i as [|[|[|i]]].
  - lia.
  - intros l. destruct c; run_network; ring.
  - intros l. destruct c; run_network; ring.
  - intros [|[|p]]; now destruct i as [|[|[|i]]].
Qed.

Section Running.
  Variables (c : bool) (v : variant) (n : nat) (t top : R) (kept : vec).
  Hypothesis kept_nonneg : forall j, 0 <= kept j.

  (** Token j of X is (x, 1, 0, z), with the carrier [kept j]; and xs lists the x. *)
  Definition in_round (X : mat) (xs : list R) (z : R) : Prop :=
    map (X O) (seq 0 n) = xs /\ forall j, (j < n)%nat ->
      same_below (4 + Nat.b2n c) (column X j) (vector [X O j; 1; 0; z; kept j]).

  Lemma run_round_attention X xs z j : in_round X xs z -> (j < n)%nat ->
    same_below (4 + Nat.b2n c) (column (run_attention n (round_attention c v t) X) j)
      (vector [X O j; 1 + counts v * soft_maximum 0 xs; soft_maximum t xs; z; kept j]).
  Proof.
    intros [<- HX] Hj i Hi. specialize (HX j Hj). unfold column, run_attention in *.
    cbn [heads rows head_size round_attention Sum_over].
    replace (Sum_over _ _) with 0.
    - rewrite run_maximum_head, run_mean_head, (HX i Hi)
        by (try apply (HX 1%nat); destruct c; simpl; lia).
      destruct i as [|[|[|[|[|i]]]]], v; cbn [vector nth counts]; try ring.
      all: destruct c; simpl in Hi; lia.
    - destruct c; [|easy]. cbn [Sum_over]. rewrite (run_mean_head n true). ring.
  Qed.

  Lemma round_block_maps w s : maps (4 + Nat.b2n c) (4 + Nat.b2n c) (round_block c top w s).
  Proof. now destruct c. Qed.

  Lemma eval_round_block w s a m y z b : 0 <= b ->
    same_below (4 + Nat.b2n c) (eval (round_block c top w s) (vector [a; 1 + m; y; z; b]))
      (vector [strike top y a; 1; 0; z + (w * y + s * m); b]).
  Proof.
    intros Hb. destruct c; each_entry; run_network.
    all: try ring.
    1, 4: transitivity (hinge (hinge a - top * trapezoid (a - y))); [|easy].
    1, 2: rewrite !Rmult_0_l, !Rplus_0_r, !Rplus_0_l, !Rmult_1_l; f_equal; unfold trapezoid.
    1, 2: tidy_hinges; ring.
    all: rewrite !Rmult_0_l, !Rplus_0_r, !Rplus_0_l; name_hinges; lra.
  Qed.

  Lemma run_round X xs z w s : in_round X xs z ->
    in_round (run_block (round_block c top w s) (run_attention n (round_attention c v t) X))
      (map (strike top (soft_maximum t xs)) xs)
      (z + (w * soft_maximum t xs + s * (counts v * soft_maximum 0 xs))).
  Proof.
    intros HX. set (Y := run_block _ _).
    assert (H : forall j, (j < n)%nat -> same_below (4 + Nat.b2n c) (column Y j)
      (vector [strike top (soft_maximum t xs) (X O j); 1; 0;
               z + (w * soft_maximum t xs + s * (counts v * soft_maximum 0 xs)); kept j])).
    { intros j Hj i Hi. unfold column, Y. rewrite run_block_eval.
      rewrite (eval_ext _ _ _ _ _ (round_block_maps w s) (run_round_attention X xs z j HX Hj)).
      now apply eval_round_block. }
    assert (H0 : forall j, (j < n)%nat -> Y O j = strike top (soft_maximum t xs) (X O j))
      by (intros j Hj; apply (H j Hj O); lia).
    split.
    - rewrite <- (proj1 HX) at 2. rewrite map_map. apply map_ext_in. intros j Hj%in_seq.
      apply H0. lia.
    - intros j Hj. rewrite H0; auto.
  Qed.

  Lemma last_block_maps w s ending :
    maps (2 + Nat.b2n c) 1 ending -> maps (4 + Nat.b2n c) 1 (last_block c w s ending).
  Proof. intros H. apply maps_layer. now destruct c. Qed.

  Lemma eval_last_block w s ending a m y z b : maps (2 + Nat.b2n c) 1 ending -> 0 <= b ->
    eval (last_block c w s ending) (vector [a; 1 + m; y; z; b]) O =
    value ending [hinge (z + (w * y + s * m)); hinge (- (z + (w * y + s * m))); b].
  Proof.
    intros fits Hb. unfold last_block, value. rewrite eval_layer.
    erewrite (eval_ext _ _ _ _ _ fits); [easy|]. clear - Hb.
    destruct c; each_entry; run_network; try (apply (f_equal hinge); ring).
    rewrite hinge_on; lra.
  Qed.

  Theorem run_rounds w s ending X xs j :
    maps (2 + Nat.b2n c) 1 ending -> in_round X xs 0 -> (j < n)%nat ->
    let z := tally v t top w s xs n in
    run_stages n (rounds c v n t top w s ending) X O j =
      value ending [hinge z; hinge (- z); kept j].
  Proof.
    intros fits HX Hj z. unfold rounds. edestruct run_repeated with
      (I := fun l Y => in_round Y (after_rounds t top xs l) (tally v t top w s xs l))
      as (Y & HY & ->); [exact HX | intros l Y; apply run_round |].
    rewrite run_block_eval.
    rewrite (eval_ext _ _ _ _ _ (last_block_maps _ _ _ fits) (run_round_attention _ _ _ j HY Hj)).
    replace z with (tally v t top w s xs (S (n - 1))) by (unfold z; f_equal; lia).
    now apply eval_last_block.
  Qed.
End Running.

(** * Sizes and weights *)

Lemma rounds_size c v n t top w s ending d W B first s_first last :
  (1 <= n)%nat -> maps d (4 + Nat.b2n c) first /\ sized first s_first ->
  maps (2 + Nat.b2n c) 1 ending -> (2 + Nat.b2n c <= last)%nat -> (width ending <= last)%nat ->
  has_size d (4 + Nat.b2n c) n s_first (2 + Nat.b2n c, 3)%nat (3, 10 + Nat.b2n c)%nat
    (S (depth ending), last) (Transformer n d d W B first (rounds c v n t top w s ending)).
Proof.
  intros Hn Hfirst Hend room narrow.
  replace (2 + Nat.b2n c)%nat with (length (heads (round_attention c v t))) by now destruct c.
  apply (repeated_size _ _ _ _ _ _ (round_attention c v t)); trivial.
  - intros l. split; [apply round_block_maps | destruct c; cbv; lia].
  - split; [now apply last_block_maps|]. split; [easy|]. unfold last_block. rewrite width_layer.
    destruct c; cbn - [Nat.max] in *; lia.
Qed.

Lemma carrier_le c A b : affine_le A b -> affine_le (carrier c A) b.
Proof.
  destruct c; [easy|]. intros [HW Hb]. split; repeat intro; [apply HW | apply Hb]; simpl in *; lia.
Qed.

Lemma rounds_weights c v n t top w s ending d W B first b :
  (1 <= n)%nat -> 1 <= t -> 2 <= top <= b ->
  (forall l, (l < n)%nat -> Rabs (w l) <= b /\ Rabs (s l) <= b) ->
  block_le first b -> block_le ending b ->
  weights_within (Transformer n d d W B first (rounds c v n t top w s ending)) b t.
Proof.
  intros Hn Ht Htop H Hfirst Hend. apply repeated_weights; [easy | | |].
  - intros l Hl. destruct (H l) as [Hw%Rabs_le_iff Hs%Rabs_le_iff]; [lia|].
    apply block_le_maps. repeat apply Forall_cons; try apply carrier_le; try bound_table. easy.
  - destruct (H (n - 1)%nat) as [Hw%Rabs_le_iff Hs%Rabs_le_iff]; [lia|].
    apply block_le_layer. split; [apply carrier_le; bound_table | easy].
  - apply bounded_by_flat_map. destruct c, v; repeat apply Forall_cons; try apply Forall_nil.
    all: apply written_head_le; repeat (apply Forall_cons || apply Forall_nil); simpl; lra.
Qed.
