(** Lemma 7 as printed asks for one network that serves both X and X + E. Here is one.

    Its embedding adds a bias that depends on the position, so it needs no consistency. The stages
    of Peeling.v then give token k the id z + 2k, where z is a linear function of the sequence's
    token ids. Adding E moves z by one and the same amount for every sequence. The mean along
    the diagonal shows whether E was added, and if so the last block takes that amount off.

    Stated in statements/minimax/Lemma07.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Dot Sequences Stages.
From Lemmaformer Require Import Rounds Tallies LabelLookup Encoding Peeling SoftMaximum TokenIds.
From Lemmaformer Require Import ContextMap PrintedRange.
From Lemmaformer Require Export Lemma07.
Import ListNotations.
Open Scope R_scope.

Section OneNetwork.
  Variables (d n N : nat) (r phi : R) (u : vec).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HN : (2 <= N)%nat).
  Hypotheses (Hphi : 0 < phi < r) (Hu : square d u = 1).

  Let rho := id_radius d n N r phi.
  Let r' := (3 * INR n + 1) * rho.
  Let L := 2 * r' + 1.
  Let P := stretch Printed n N.

  (** The token ids, shifted by r' so that those of X + E are not negative either. *)
  Let h (Z : mat) : vec := fun k => rho / r * dot d u (column Z k) + r'.

  (** What the bias adds to the mean along the diagonal, and what E adds to the token ids. *)
  Let offset := mean_of n (fun k => INR k * L / rho * dot d (diagonal d) u).
  Let moved : vec := fun k => 3 * (INR k + 1) * rho * dot d u (diagonal d).

  (** The sequence's id for the direction w, and what E adds to it. *)
  Let z (w : vec) (Z : mat) : R := INR n * P * dot n w (remaining n L (h Z)).
  Let shift (w : vec) : R := INR n * P * dot n w (tails n moved).

  (** The first block gives (g, 0, 0, p, 0), where p is the shadow on the diagonal. *)
  Let first : block :=
    Block [Affine d 3 (fun i j => vector [rho * u j; diagonal d j; -1 * diagonal d j] i)
      (vector [r'])]
          (table 3 [[1]; []; []; [0; 1; -1]; []] []).
  Let correcting (w : vec) : affine := table 4 [[1; -1; - shift w; shift w]] [].
  Let network (w : vec) (ending : block) : transformer :=
    Transformer n d d (fun i j => / r * eye i j) (fun i k => INR k * L / rho * u i) first
      (peeling n L (fun l => INR n * (INR n * P * w l)) offset ending).

  (** All the constants are at least 1. *)
  Let large : 1 <= INR n /\ 4 <= rho /\ 4 * rho <= r' /\ INR n ^ 3 <= r' /\ 1 <= P /\
    1 <= sqrt (INR n).
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof (id_radius_ge_4 d n N r phi Hd Hn HN Hphi : _ <= rho).
    assert (4 <= rho) by nra. unfold r'.
    repeat split; try nra; [apply stretch_ge_1; auto; lia | now apply sqrt_INR_ge_1].
  Qed.

  (** Every token of X or of X + E has its shifted id in [0, L - 1]. *)
  Lemma shifted_ids_range Z k : short d n ((3 * INR n + 1) * r) Z -> (k < n)%nat ->
    0 <= h Z k <= L - 1.
  Proof.
    intros HZ Hk%HZ. pose proof (shadow_short d u (column Z k) Hu).
    assert (0 < rho / r) by (apply Rdiv_lt_0_compat; lra).
    assert (rho / r * ((3 * INR n + 1) * r) = r') by (unfold r'; field; lra).
    unfold h, L. clear large. split_Rabs; nra.
  Qed.

  (** * What the network computes *)

  (** After the first block, token k holds its id plus k L, and its shadow on the diagonal. *)
  Lemma run_first w ending Z k : 0 <= h Z k ->
    same_below 5 (column (run_block first (embed (network w ending) Z)) k)
      (vector [h Z k + INR k * L; 0; 0;
               dot d (diagonal d) (column Z k) / r + INR k * L / rho * dot d (diagonal d) u; 0]).
  Proof.
    intros Hh. set (E := embed _ _). set (p := _ / r + _).
    (* The embedding divides a token by r and moves it along u, and so it does to its shadows. *)
    assert (shadow :
      forall a, dot d a (column E k) = dot d a (column Z k) / r + INR k * L / rho * dot d a u).
    { intros a. rewrite (dot_ext d a _ a (fun i => / r * column Z k i + INR k * L / rho * u i));
        trivial.
      - rewrite dot_plus_right, !dot_scale_right. lra.
      - intros i Hi. unfold column, E, embed, product. cbn [network d_in W_EB B_EB]. f_equal.
        rewrite <- (Sum_eye d i (fun l => Z l k)), <- Sum_scale by easy. apply Sum_ext. intros.
        ring. }
    (* The hidden layer holds the id and both signs of the shadow p. *)
    intros i. change (column (run_block first E) k i) with (eval first (column E k) i).
    unfold eval. cbn [first hidden final run_hidden].
    rewrite (run_affine_ext _ _ (vector [h Z k + INR k * L; hinge p; hinge (- p)])).
    - (* The second map subtracts the two signs, which gives p back. *)
      generalize (hinge_halves p). generalize (hinge p) (hinge (- p)) (h Z k + INR k * L).
      clearbody p.
      intros a b c ?. revert i. each_entry; run_network; lra.
    - (* Each of the three units reads one shadow. The first is not negative, so ReLU keeps it. *)
      each_entry; unfold relu, run_affine, times; cbn [inputs weight bias vector nth].
      + change (Sum d _) with (dot d (fun j => rho * u j) (column E k)).
        rewrite dot_scale_left, shadow. fold (square d u). rewrite Hu.
        replace (rho * _ + r') with (h Z k + INR k * L) by (unfold h; field; lra).
        apply Rmax_left. pose proof (pos_INR k). unfold L. nra.
      + change (Sum d _) with (dot d (diagonal d) (column E k)). now rewrite shadow, Rplus_0_r.
      + change (Sum d _) with (dot d (fun j => -1 * diagonal d j) (column E k)).
        rewrite dot_scale_left, shadow. fold p. unfold hinge. f_equal. ring.
  Qed.

  (** The mean of the tokens along the diagonal, in units of r. *)
  Let height (Z : mat) : R := mean_of n (fun k => dot d (diagonal d) (column Z k) / r).

  (** The last block reads z + 2k, less the shift times a ramp that rises from the height 1 to 2. *)
  Lemma run_one_network w ending Z k : maps 4 1 ending -> short d n ((3 * INR n + 1) * r) Z ->
    (k < n)%nat ->
    exists x, run (network w ending) Z O k = eval ending x O /\ run_affine (correcting w) x O =
      z w Z + 2 * INR k - shift w * (hinge (height Z - 1) - hinge (height Z - 2)).
  Proof.
    intros fits HZ Hk. pose proof (fun k => shifted_ids_range Z k HZ) as range. eexists. split.
    - (* The stages are those of Peeling.v, on what the first block wrote. *)
      apply (run_peeling n L (fun l => INR n * (INR n * P * w l)) (h Z)
        (fun k => dot d (diagonal d) (column Z k) / r + INR k * L / rho * dot d (diagonal d) u)
        range offset ending _ k fits Hk).
      intros l Hl. apply (run_first w ending), range, Hl.
    - (* Their two results are the height and z. The correcting map combines them. *)
      replace (mean_of n _ - offset) with (height Z)
        by (unfold height, offset, mean_of; rewrite Sum_plus; lra).
      replace (Sum n _) with (z w Z)
        by (unfold z, dot; rewrite <- Sum_scale; apply Sum_ext; intros; field; lra).
      unfold correcting. generalize (z w Z + 2 * INR k) (shift w) (height Z). intros a s m.
      run_network. pose proof (hinge_halves a). lra.
  Qed.

  (** The height shows whether E was added. *)
  Lemma height_tells Z : short d n r Z -> height Z <= 1 /\ 2 <= height (encoded d r Z).
  Proof.
    intros HZ. pose proof (diagonal_unit d Hd) as unit.
    (* A token of length at most r has a shadow within [-1, 1], in units of r. *)
    assert (H : forall k, (k < n)%nat -> -1 <= dot d (diagonal d) (column Z k) / r <= 1).
    { intros k Hk%HZ. pose proof (shadow_short d _ (column Z k) unit).
      assert (dot d (diagonal d) (column Z k) / r * r = dot d (diagonal d) (column Z k))
        by (field; lra).
      clear large. split_Rabs; nra. }
    assert (scaled : forall x, INR n * mean_of n x = Sum n x)
      by (intros; unfold mean_of; field; lra).
    unfold height. split; apply Rmult_le_reg_l with (INR n); try lra.
    all: rewrite scaled, <- Sum_const; apply Sum_le; intros k Hk%H.
    - lra.
    - (* E adds 3 (k + 1) to it, which is at least 3. *)
      rewrite encoded_shadow, Rdiv_plus_distr. fold (square d (diagonal d)). rewrite unit.
      replace (_ * r * 1 / r) with (3 * (INR k + 1)) by (field; lra). pose proof (pos_INR k). lra.
  Qed.

  (** z is linear in the tokens, so E moves it by the same amount for every sequence. *)
  Lemma shift_is_constant w Z : z w (encoded d r Z) - z w Z = shift w.
  Proof.
    unfold z, shift. rewrite <- Rmult_minus_distr_l, <- dot_minus_right. f_equal.
    apply dot_ext; [easy|]. intros l _. apply remaining_minus. intros k _.
    unfold moved, h. rewrite encoded_shadow. field. lra.
  Qed.

  (** With E or without, the last block looks up the same id. *)
  Lemma both_cases w ending Z Z' k : maps 4 1 ending -> short d n r Z -> (k < n)%nat ->
    Z' = Z \/ Z' = encoded d r Z ->
    exists x, run (network w ending) Z' O k = eval ending x O /\ run_affine (correcting w) x O =
      z w Z + 2 * INR k.
  Proof.
    intros fits HZ Hk cases. destruct (run_one_network w ending Z' k) as (x & E & id); trivial.
    { destruct cases as [-> | ->]; [apply short_weaken | apply encoded_short]; trivial; lra. }
    (* Without E the ramp is 0. With E it is 1, and the shift is taken off. *)
    exists x. split; [easy|]. rewrite id, <- (shift_is_constant w Z). destruct (height_tells Z HZ).
    destruct cases as [-> | ->]; [rewrite !hinge_off | rewrite !hinge_on]; lra.
  Qed.

  (** * Bounds *)

  (** A bound on z, with room below the printed R. *)
  Let Q := INR n * P * (sqrt (INR n) * (INR n * (INR n * L))).

  Lemma room_below_range : Q + 2 * INR n <= printed_range n N r' /\ INR n * L <= Q /\
    INR n * (INR n * P) <= Q.
  Proof.
    assert (1 <= L /\ 2 * INR n <= L) by (unfold L, r'; nra). assert (1 <= P * sqrt (INR n)) by nra.
    assert (1 <= INR n * L) by nra. assert (1 <= INR n * INR n) by nra. unfold Q. repeat split.
    - unfold printed_range. fold P L. assert (0 <= P * sqrt (INR n) * L) by nra. nra.
    - assert (1 <= INR n * INR n * (P * sqrt (INR n))) by nra. nra.
    - assert (1 <= INR n * L * sqrt (INR n)) by nra. assert (0 <= INR n * INR n * P) by nra. nra.
  Qed.

  (** Cauchy-Schwarz, for a unit direction w and n bounded entries. *)
  Lemma tally_le w s : square n w = 1 -> vec_le n s (INR n * (INR n * L)) ->
    Rabs (INR n * P * dot n w s) <= Q.
  Proof.
    intros Hw Hs. apply Rabs_mult_le; [apply Rabs_le; nra|].
    eapply Rle_trans; [now apply shadow_short|]. rewrite magnitude_norm.
    apply Norms.norm2_le_const; [|easy].
    eapply Rle_trans; [apply Rabs_pos | apply (Hs O Hn)].
  Qed.

  (** Every id lies within the printed R, and so do the weights below. *)
  Lemma id_le w Z k : square n w = 1 -> short d n r Z -> (k < n)%nat ->
    Rabs (z w Z + 2 * INR k) <= printed_range n N r'.
  Proof.
    intros Hw HZ%short_weaken Hk%position_le; [|lra].
    eapply Rle_trans; [|apply (proj1 room_below_range)].
    apply Rabs_plus_le; [|apply Rabs_le; lra]. apply tally_le; [easy|]. intros l _.
    assert (1 <= L) by (unfold L; lra). apply tails_le; [nra|]. intros j [Hl%le_INR Hj].
    pose proof (shifted_ids_range Z j HZ Hj). apply position_le in Hj. pose proof (pos_INR l).
    clear large. apply Rabs_le. nra.
  Qed.

  Lemma tilt_le : Rabs (dot d u (diagonal d)) <= 1.
  Proof. rewrite <- sqrt_1, <- (diagonal_unit d Hd). now apply shadow_short. Qed.

  Lemma correcting_le w : square n w = 1 -> affine_le (correcting w) (printed_range n N r').
  Proof.
    intros Hw. assert (1 <= L) by (unfold L; lra). pose proof room_below_range.
    enough (Rabs (shift w) <= Q) as ?%Rabs_le_iff by bound_table.
    apply tally_le; [easy|]. intros l _. apply tails_le; [nra|]. intros k [_ Hk%position_le].
    apply Rle_trans with (L * 1); [|nra]. apply Rabs_mult_le; [|apply tilt_le].
    unfold L, r'. apply Rabs_le. nra.
  Qed.

  Lemma offset_le : Rabs offset <= INR n * L.
  Proof.
    assert (1 <= L) by (unfold L; lra). pose proof (inverse_in_unit rho ltac:(lra)).
    replace (INR n * L) with (INR n * (INR n * L * 1 * 1) * / INR n) by (field; lra).
    apply Rabs_mult_le; [|rewrite Rabs_pos_eq; [lra | left; apply Rinv_0_lt_compat; lra]].
    apply Sum_abs_le. intros k Hk%position_le. rewrite dot_comm.
    apply Rabs_mult_le; [|apply tilt_le]. repeat apply Rabs_mult_le; apply Rabs_le; lra.
  Qed.

  Lemma one_network_weights w ending b : square n w = 1 -> printed_range n N r' <= b ->
    block_le ending b ->
    weights_within (network w ending) b (sharpness n r' P).
  Proof.
    intros Hw Hb Hend. pose proof room_below_range. pose proof offset_le.
    assert (r' + 1 <= L <= INR n * L) by (unfold L; nra).
    apply peeling_weights; trivial; try lra.
    - (* The attention weights are at most 1. *)
      apply sharpness_ge_1; trivial; lra.
    - (* The weights on the tally are multiples of the entries of w. *)
      intros l Hl. apply Rle_trans with (INR n * (INR n * P * 1)); [|lra].
      do 2 (apply Rabs_mult_le; [apply Rabs_le; nra|]). now apply (unit_entry n).
    - (* The first block has the entries of two unit vectors, one of them times rho. *)
      apply block_le_maps. repeat apply Forall_cons; [split | bound_table | easy].
      + intros i j _ Hj. pose proof (unit_entry d u j Hu Hj) as ?%Rabs_le_iff.
        pose proof (unit_entry d _ j (diagonal_unit d Hd) Hj) as ?%Rabs_le_iff.
        assert (- rho <= rho * u j <= rho) by nra.
        apply vector_le; repeat (apply Forall_cons || apply Forall_nil); lra.
      + intros i _. apply vector_le; repeat (apply Forall_cons || apply Forall_nil); lra.
  Qed.

  (** * The data *)

  Variable X : nat -> mat.
  Hypotheses (HX : separated d n N r phi X) (different : distinct d n N X).
  Hypothesis direction : token_direction d n N X u.

  (** Tokens whose ids are less than 2 apart are equal. *)
  Lemma shifted_ids_near i j k : (i < N)%nat -> (j < N)%nat -> (k < n)%nat ->
    Rabs (h (X i) k - h (X j) k) < 2 -> token d (X i) k = token d (X j) k.
  Proof.
    intros Hi Hj Hk near. apply (low_digits_near d n N r phi u); trivial; try lia; try lra.
    unfold low_digit. fold rho. rewrite !token_id_linear by (try apply HX; trivial; lra).
    unfold h in near. split_Rabs; lra.
  Qed.

  (** For a good direction w, the ids of any two places in the data are at least 2 apart. *)
  Lemma own_ids : exists w, square n w = 1 /\
    forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
      Rabs (z w (X i) + 2 * INR k - (z w (X j) + 2 * INR l)) < 2 -> i = j /\ k = l.
  Proof.
    (* Lemma 16 gives a direction that keeps the sequences' vectors of tail sums apart. *)
    destruct (stretched_direction Printed n N (fun i => remaining n L (h (X i))))
      as (w & Hw & apart);
      [easy | lia |]. cbn [profile_size] in *. fold P in apart.
    exists w. split; [easy|]. intros i j k l Hi Hj Hk%position_le Hl%position_le near.
    (* If two ids are close, so are the two z. Then the tail sums agree, and with them the token ids
       and the sequences. *)
    assert (i = j) as <-.
    { apply different; trivial. intros q Hq. apply shifted_ids_near; trivial.
      rewrite (tails_tell n (fun k => h (X i) k - h (X j) k)); [rewrite Rabs_R0; lra | | | easy].
      - intros p Hp E%shifted_ids_near; trivial. rewrite token_eq in E. unfold h.
        rewrite (dot_ext d u _ u (column (X j) p)); trivial. ring.
      - intros p Hp. rewrite <- (remaining_minus n L (h (X i)) (h (X j))) by easy.
        apply apart; trivial.
        unfold z in near. rewrite !Rmult_assoc in near. revert near.
        generalize (P * dot n w (remaining n L (h (X i)))) (P * dot n w (remaining n L (h (X j)))).
        clear - Hk Hl. intros a b near. split_Rabs; nra. }
    (* Within one sequence, 2k tells the places apart. *)
    split; [easy|]. destruct (Nat.eq_dec k l) as [|far%positions_apart]; [easy|]. split_Rabs; lra.
  Qed.

  Theorem one_network_exists By Y : mat_le N n Y By ->
    exists T, within_printed_bounds d n N r phi By T /\
      returns n N T X Y /\ returns n N T (fun i => encoded d r (X i)) Y.
  Proof.
    intros HY. destruct own_ids as (w & Hw & own). pose proof (proj1 HX) as small.
    (* The ids are bounded and 2 apart, so Lemma 15's broken line looks their labels up. *)
    destruct (lookup_exists n N (correcting w) (fun i k =>
      z w (X i) + 2 * INR k) Y (printed_range n N r') By)
      as (ending & fits & shallow & narrow & light & exact & bounded); trivial; try lia.
    { pose proof room_below_range. nra. }
    { now apply correcting_le. }
    { intros i k Hi Hk. apply id_le; auto. }
    { intros i j k l Hi Hj Hk Hl near. now destruct (own i j k l) as [-> ->]. }
    exists (network w ending). split.
    - (* The size, the weights, and the magnitude on any short sequence. *)
      unfold within_printed_bounds. rewrite id_radius_scale. fold rho r'. split; [|split].
      + apply peeling_size; trivial. repeat split. cbn - [Nat.max]. lia.
      + apply one_network_weights; trivial. apply Rmax_l.
      + intros Z k HZ Hk. pose proof (id_le w Z k Hw HZ Hk).
        split; (edestruct (both_cases w ending Z) as (x & -> & E); auto); apply bounded;
          now rewrite E.
    - (* With E or without, the lookup is given the same id. *)
      split; intros i k Hi Hk; edestruct (both_cases w ending (X i)) as (x & -> & E); auto.
  Qed.
End OneNetwork.

Theorem lemma_7_one_network_holds : lemma_7_one_network.
Proof.
  intros d n N r phi By X Y (Hd & Hn & HN & Hphi & HX & different & HY).
  destruct (token_direction_exists d n N X Hd) as [u Hu].
  apply (one_network_exists d n N r phi u); trivial. apply Hu.
Qed.
